/** The one place where a database error is given its meaning: by SQLSTATE and its other fields, never by its text. */
import type { DatabaseError } from 'pg';
import { DibsError, messageOf } from '../model/errors.ts';

class ConstraintViolation extends Error {
  constructor(
    readonly constraint: string,
    cause: unknown,
  ) {
    super(`the database refused a change that breaks ${constraint}`, { cause });
    this.name = 'ConstraintViolation';
  }
}

export function violates(error: unknown, ...constraints: string[]): boolean {
  return error instanceof ConstraintViolation && constraints.includes(error.constraint);
}

/** Connections, logins, a missing database, resources, shutdowns, a standby and an idle transaction. */
const UNAVAILABLE = /^(08|28|3D|53|57|58|25006|25P03)/;
/** A standby's answer for an unlogged table. Only the routine that raised it tells it from any other unsupported feature. */
const UNLOGGED_ON_STANDBY = { code: '0A000', routine: 'get_relation_info' };
const CONTENDED = /^(55P03|40P01|40001)$/;
const BAD_VALUE = /^22/;

export function contended(options?: ErrorOptions): DibsError {
  return new DibsError('contended', 'Another request has held a lock for too long. Try again.', {}, options);
}

function translate(error: unknown): unknown {
  const { severity, code = '', constraint, routine } = error as Partial<DatabaseError>;
  const onStandby = code === UNLOGGED_ON_STANDBY.code && routine === UNLOGGED_ON_STANDBY.routine;
  const options = { cause: error };
  // Only the server's own errors have a severity; the rest are the network's.
  if (!severity || UNAVAILABLE.test(code) || onStandby)
    return new DibsError(
      'database-unavailable',
      `The database is unavailable: ${messageOf(error)}`,
      {},
      options,
    );
  if (CONTENDED.test(code)) return contended(options);
  if (BAD_VALUE.test(code))
    return new DibsError('bad-request', `A value cannot be stored: ${messageOf(error)}`, {}, options);
  return constraint ? new ConstraintViolation(constraint, error) : error;
}

export function rethrow(error: unknown): never {
  throw translate(error);
}
