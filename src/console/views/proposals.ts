import type { Core } from '../../authorizations/core.ts';
import { paymentsIn } from '../../books/files.ts';
import type { Db } from '../../db/database.ts';
import type { JointAction } from '../../operations/actions.ts';
import { voidingWarning } from '../../operations/bank-files.ts';
import { ruleWarning } from '../../operations/bank-rules.ts';
import { openProposals, subjectsOf } from '../../operations/proposals.ts';
import { settlementWarning } from '../../operations/settle.ts';
import { displayTime } from '../../values/time-zone.ts';
import { loadNames } from '../names.ts';
import { draftPath } from '../paths.ts';
import type { WhyNot } from '../standing.ts';
import { jointInWords } from '../messages/actions.ts';

/** The open proposals: all, those about the record, principal or account with this id, or those that pass a test. */
export async function proposalViews(
  core: Core,
  whyNot: WhyNot,
  about: string | ((action: JointAction) => boolean) = () => true,
): Promise<object[]> {
  const open = (await openProposals(core.db, core.clock())).filter(({ action }) =>
    typeof about === 'string'
      ? Object.entries(action).some(([field, value]) => field.endsWith('_id') && value === about)
      : about(action),
  );
  const names = await loadNames(
    core,
    open.flatMap(({ action, proposedBy }) => [proposedBy, ...Object.values(action)]),
  );

  const warnings = await Promise.all(open.map(({ action }) => warningOf(core.db, action)));
  const subjects = await Promise.all(open.map(({ action }) => subjectsOf(core.db, action)));

  return open.map(({ id, action, note, proposedBy, proposedAt, expiresAt }, index) => ({
    id,
    words: jointInWords(action, names),
    note,
    draftHref: action.type === 'change_payees' && draftPath(action.digest),
    warning: warnings[index],
    proposer: names.identity(proposedBy),
    proposedAt: displayTime(proposedAt),
    expiresAt: displayTime(expiresAt),
    whyNot: whyNot(...(subjects[index] ?? [])),
    isOwn: whyNot(proposedBy) !== undefined,
  }));
}

/** As things stand now, which may be worse than when it was proposed. */
async function warningOf(db: Db, action: JointAction): Promise<string | undefined> {
  if (action.type === 'void_file')
    return voidingWarning(db, action.file_id, await paymentsIn(db, action.file_id));
  if (action.type === 'add_rule') return ruleWarning(db, action);
  return action.type === 'settle' ? settlementWarning(db, action) : undefined;
}
