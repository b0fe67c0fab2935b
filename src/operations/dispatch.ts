import type { Core } from '../authorizations/core.ts';
import type { Action } from './actions.ts';
import { planAdjustment } from './adjust.ts';
import { planApproval, planRejection } from './approve.ts';
import { planLookUp } from './ask-provider.ts';
import { planFile, planImport, planVoiding } from './bank-files.ts';
import { planRule, planRuleRemoval } from './bank-rules.ts';
import { planDoubleResolution } from './double-payments.ts';
import { planFreeze, planUnfreeze } from './freeze.ts';
import { planLink, planLinkRevocation } from './link.ts';
import { planActivation, planCardRevocation } from './on-accounts.ts';
import { planExplanation, planMatch } from './on-exceptions.ts';
import { planCancellation, planResumption } from './on-scheduled.ts';
import { planWebhookReplay, planWebhookRetry } from './on-webhooks.ts';
import { planPayeeChanges, planPayeeRemoval } from './payees/plans.ts';
import { planPayerAddition, planPayerRemoval } from './payers.ts';
import type { Plan } from './plan.ts';
import { openProposal, planDismissal, planSecond, superseding } from './proposals.ts';
import { planRecovery } from './recover.ts';
import { planSettlement } from './settle.ts';

export async function planOf(core: Core, action: Action, note?: string): Promise<Plan> {
  switch (action.type) {
    case 'approve':
      return planApproval(core, action);
    case 'reject':
      return planRejection(core, action);
    case 'cancel':
      return planCancellation(core, action);
    case 'resume':
      return planResumption(core, action);
    case 'add_payer':
      return superseding(core, action, await planPayerAddition(core, action));
    case 'remove_payer':
      return superseding(core, action, await planPayerRemoval(core, action));
    case 'change_payees':
      return planPayeeChanges(core, action);
    case 'remove_payee':
      return planPayeeRemoval(core, action);
    case 'make_file':
      return planFile(core, action);
    case 'void_file':
      return planVoiding(core, action);
    case 'import':
      return planImport(core, action);
    case 'match_entry':
      return planMatch(core, action);
    case 'explain':
      return planExplanation(core, action);
    case 'add_rule':
      return planRule(core, action);
    case 'remove_rule':
      return planRuleRemoval(core, action);
    case 'look_up':
      return planLookUp(core, action);
    case 'adjust':
      return planAdjustment(core, action);
    case 'resolve_double':
      return planDoubleResolution(core, action);
    case 'settle':
      return planSettlement(core, action);
    case 'freeze_all':
    case 'freeze_person':
    case 'freeze_client':
      return planFreeze(core, action);
    case 'unfreeze':
      return planUnfreeze(core, action);
    case 'revoke_card':
      return planCardRevocation(core, action);
    case 'activate_passkey':
      return planActivation(core, action);
    case 'recover':
      return superseding(core, action, await planRecovery(core, action));
    case 'link':
      return superseding(core, action, await planLink(core, action));
    case 'revoke_link':
      return planLinkRevocation(core, action);
    case 'retry_webhooks':
      return planWebhookRetry(core);
    case 'replay_webhooks':
      return planWebhookReplay(core, action);
    case 'second': {
      const proposal = await openProposal(core, action.proposal_id);
      return planSecond(core, proposal, await planOf(core, proposal.action), note);
    }
    case 'dismiss':
      return planDismissal(core, await openProposal(core, action.proposal_id));
  }
}
