/** From a request to its candidate, against the stack as it was seen. Nothing is locked or claimed. */
import { randomUUID } from 'node:crypto';
import type { Memo } from '../model/memo.ts';
import type { StackState } from '../model/records.ts';
import { type Candidate, makeCandidate } from './candidate.ts';
import type { Context } from './context.ts';
import type { ParsedRequest } from './request.ts';
import { resolveSubmission } from './resolve.ts';
import { readCurrentStack } from './revise.ts';

export async function prepareCandidate(
  context: Context,
  memo: Memo,
  request: ParsedRequest,
  { before, id = before?.stack.id ?? randomUUID() }: { before?: StackState; id?: string } = {},
): Promise<Candidate> {
  const resolution = await resolveSubmission(context, memo, { ...request, before });
  return makeCandidate(id, request, resolution, before && (await readCurrentStack(context.database, before)));
}
