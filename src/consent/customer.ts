import { and, eq } from 'drizzle-orm';
import type { Db } from '../db/database.ts';
import type { Provider } from '../providers/contract.ts';
import { payers } from './tables.ts';

/** The provider's one customer for this principal. Of two made at once, the first stored is used by both. */
export async function customerAt(
  db: Db,
  provider: Provider,
  principalId: string,
  deadline: AbortSignal,
): Promise<string | undefined> {
  if (!provider.ensurePayer) return undefined;
  const stored = async (): Promise<string | undefined> => {
    const [row] = await db
      .select()
      .from(payers)
      .where(and(eq(payers.provider, provider.id), eq(payers.principalId, principalId)));
    return row?.payerRef;
  };

  const known = await stored();
  const payerRef = await provider.ensurePayer(principalId, known, deadline);
  if (payerRef === known) return known;
  await db
    .insert(payers)
    .values({ provider: provider.id, principalId, payerRef })
    .onConflictDoUpdate({
      target: [payers.provider, payers.principalId],
      set: { payerRef },
      setWhere: eq(payers.payerRef, known ?? ''),
    });
  return stored();
}
