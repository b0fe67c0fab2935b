import { customType, timestamp } from 'drizzle-orm/pg-core';

/** Milliseconds, like a `Date`, so that a value read back compares equal in a paging cursor. */
// oxlint-disable-next-line typescript/explicit-function-return-type -- drizzle infers row types from it
export const instant = (name: string) => timestamp(name, { withTimezone: true, precision: 3 });

export const bytes = customType<{ data: Buffer; driverData: Uint8Array }>({
  dataType: () => 'bytea',
  fromDriver: (value) => (Buffer.isBuffer(value) ? value : Buffer.from(value)),
});
