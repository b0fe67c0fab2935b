import { sql, type SQL } from 'drizzle-orm';
import { selectForEach } from '../db/bulk.ts';
import type { Db } from '../db/database.ts';
import type { Confirmation } from '../passkeys/assertion.ts';
import { clientDataOf, jwkOf, kindOf } from '../passkeys/proof.ts';
import type { Mandate, Signature } from '../providers/contract.ts';
import type { Core } from './core.ts';
import type { Transfer } from './terms.ts';

interface Kept {
  confirmation: Confirmation;
  run: Signature['run'] | null;
  publicKey: string;
  signer: Signature['signer'];
}

const lastKept = (type: 'signed' | 'approved'): SQL => sql`(
  select json_build_object(
    'confirmation', data -> 'confirmation', 'run', data -> 'run', 'publicKey', public_key,
    'signer', json_build_object('issuer', people.issuer, 'subject', people.subject))
  from audit_events event
    join passkeys on passkeys.id = data #>> '{confirmation,passkey_id}'
    join people on people.id = passkeys.principal_id
  where event.authorization_id = input.id and event.type = '${sql.raw(type)}' order by event.id desc limit 1)`;
const SIGNATURES = sql<
  [Kept | null, Kept | null]
>`json_build_array(${lastKept('signed')}, ${lastKept('approved')})`;

/**
 * The assertions that the log keeps for each transfer, by its id, so that whoever pays it need not take this server's
 * word. A transfer that nobody signed has none.
 */
export async function mandatesOf(db: Db, records: Transfer[]): Promise<Map<string, Mandate>> {
  const mandates = new Map<string, Mandate>();
  const rows = await selectForEach(db, { id: 'text' }, records, SIGNATURES);
  for (const [place, { id, terms }] of records.entries()) {
    const [signed, approved] = rows[place] ?? [];
    if (!signed) continue;
    // As it was checked when the passkey signed. The server's port may have changed since.
    const origin = String(clientDataOf(signed.confirmation.client_data_json).origin);
    mandates.set(id, {
      origin,
      terms,
      confirmation: signatureOf(signed),
      approval: approved ? signatureOf(approved) : null,
    });
  }
  return mandates;
}

export async function mandateOf({ db }: Pick<Core, 'db'>, record: Transfer): Promise<Mandate> {
  const mandate = (await mandatesOf(db, [record])).get(record.id);
  if (!mandate) throw new Error('A released transfer was signed');
  return mandate;
}

function signatureOf({ confirmation, run, publicKey, signer }: Kept): Signature {
  const { passkey_id: _ours, ...assertion } = confirmation;
  return {
    signer,
    kind: kindOf(assertion.client_data_json),
    ...assertion,
    public_key: jwkOf(publicKey),
    ...(run && { run }),
  };
}
