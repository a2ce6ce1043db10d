/** Where instances report and providers answer. The URL is the credential, so this is outside /v1, and no request to it is logged. */
import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import type { Context } from '../../admission/context.ts';
import { Loop } from '../../engine/loop.ts';
import { DibsError } from '../../model/errors.ts';
import type { JsonObject } from '../../model/json.ts';
import { LIMITS } from '../../model/limits.ts';
import { readProviderAnswer } from '../../model/wire/provider-answer.ts';
import { signalBody } from '../../model/wire/signal.ts';
import { recordAnswer } from '../../store/provider-requests.ts';
import { recordPublicUrl, recordReport } from '../../store/signals.ts';
import type { Routes } from '../route.ts';

/** Scripts written for CloudFormation send an empty content type, which is no valid one. */
async function takeAsJson({ headers }: FastifyRequest): Promise<void> {
  headers['content-type'] = 'application/json';
}

/** A creator in another process has no other way to know, so this is tried until the database has taken it. */
function publishUrl(app: Routes, { database, settings }: Context): void {
  let attempts: Loop | undefined;
  app.addHook('onListen', async () => {
    attempts ??= new Loop('public-url', app.log, settings.DIBS_POLL, async () => {
      await recordPublicUrl(database, settings.DIBS_PUBLIC_URL ?? app.listeningOrigin);
      void attempts?.stop();
    });
  });
  app.addHook('preClose', async () => attempts?.stop());
}

export function signalRoutes(app: Routes, context: Context): void {
  const { database } = context;
  publishUrl(app, context);
  app.route<{ Params: { secret: string } }>({
    method: ['PUT', 'POST'],
    url: '/signals/:secret',
    schema: { hide: true, body: signalBody },
    onRequest: takeAsJson,
    async handler({ params, body }) {
      const { Status, UniqueId: uniqueId, Reason: reason, Data: data } = signalBody.parse(body);
      const report = { uniqueId, success: Status === 'SUCCESS', reason, data };
      const result = await recordReport(database, params.secret, report);
      if (result === 'unknown')
        throw new DibsError('not-found', 'No signal has this URL. It may have been replaced or destroyed.');
      if (result === 'full')
        throw new DibsError('too-large', `A signal takes at most ${LIMITS.signalReports} reports.`);
      if (result === 'recorded') database.announce();
      return { result };
    },
  });
  app.route<{ Params: { secret: string } }>({
    method: 'PUT',
    url: '/signals/custom/:secret',
    schema: { hide: true, body: z.record(z.string(), z.unknown()) },
    onRequest: takeAsJson,
    async handler({ params, body }) {
      const { answer, secrets } = readProviderAnswer(body as JsonObject);
      const result = await recordAnswer(database, params.secret, answer, secrets);
      if (result === 'unknown')
        throw new DibsError('not-found', 'No request waits for an answer at this URL.');
      if (result === 'full')
        throw new DibsError(
          'too-large',
          `A request takes at most ${LIMITS.providerAnswers} different answers.`,
        );
      if (result === 'recorded') database.announce();
      return { result };
    },
  });
}
