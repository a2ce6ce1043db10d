/** Reading the parts of a template that hold no functions. */
import { isObject, type Json, type JsonObject, type Path } from '../model/json.ts';
import type { Steps } from '../model/steps.ts';
import { didYouMean, type Issues } from '../spec/issues.ts';
import { type Entry, entriesOf, type Looping } from './loops.ts';
import { refusalOf } from './transforms.ts';

const LOGICAL_ID = /^[A-Za-z0-9]{1,255}$/;

export function mappingAt(written: Json | undefined, at: Path, issues: Issues): JsonObject {
  if (written != null && !isObject(written)) issues.add(at, 'must be a mapping');
  return isObject(written) ? written : {};
}

export function checkKeys(written: JsonObject, known: readonly string[], at: Path, issues: Issues): void {
  for (const key of Object.keys(written).filter((each) => !known.includes(each)))
    issues.add([...at, key], `Dibs does not support "${key}" here${didYouMean(key, known)}`);
}

/** The members of `Parameters`, `Resources` or `Outputs`, each of which may hold the keys in `known`. */
export function membersOf(
  entries: readonly Entry[],
  known: readonly string[],
  issues: Issues,
): { id: string; at: Path; written: JsonObject }[] {
  return entries.flatMap(({ key: id, at, written }) => {
    if (id === 'Fn::Transform') issues.add(at, refusalOf(written));
    else if (id.startsWith('Fn::')) issues.add(at, `${id} cannot be used here`);
    else if (!LOGICAL_ID.test(id))
      issues.add(
        at,
        `a logical id takes up to 255 letters and digits${at.at(-1) === id ? '' : `, and the loop makes "${id}"; &{…} leaves the other characters out`}`,
      );
    else if (!isObject(written)) issues.add(at, 'must be a mapping');
    else {
      checkKeys(written, known, at, issues);
      return [{ id, at, written }];
    }
    return [];
  });
}

/** What is in `Conditions`, `Resources` or `Outputs`, where loops may stand. */
export function sectionOf(template: JsonObject, section: string, looping: Looping): Steps<Entry[]> {
  const at = [...looping.scope.at, section];
  return entriesOf(mappingAt(template[section], at, looping.context.issues), at, looping);
}
