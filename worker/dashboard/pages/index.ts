import type { Form } from '../form.ts';
import type { Page } from '../page.ts';
import type { IconName } from '../parts/icons.tsx';
import { audit } from './audit.tsx';
import { backtest, backtests } from './backtests.tsx';
import { board } from './board.tsx';
import { device, moveDevice, revokeDevice } from './device.tsx';
import { devices, missingOwners } from './devices.tsx';
import { endGrant, exceptions, grant, refuse } from './exceptions.tsx';
import { finding, takeDown } from './findings.tsx';
import { history } from './history.tsx';
import { inventory, inventoryDevices } from './inventory.tsx';
import { createInvite, invites, keepInvite, revokeInvite } from './invites.tsx';
import { liveCheck } from './live-check.ts';
import { overview } from './overview.tsx';
import { advanceRollout, haltRollout, policy } from './policy.tsx';
import { proposal } from './proposal.tsx';
import { proposals } from './proposals.tsx';
import { reject } from './reject.tsx';
import { rejects, rejectsExport } from './rejects.tsx';
import { release } from './release.tsx';
import { closeReport, reports } from './reports.tsx';
import { rules } from './rules.tsx';
import { session } from './session.tsx';
import { endSignIn, signIns } from './sign-ins.tsx';
import { signers } from './signers.tsx';
import { createToken, keepToken, revokeToken, tokens } from './tokens.tsx';

/** The navigation. */
export const SECTIONS: { page: Page; label: string; icon: IconName }[] = [
  { page: overview, label: 'Overview', icon: 'overview' },
  { page: rejects, label: 'Rejects', icon: 'rejects' },
  { page: history, label: 'History', icon: 'history' },
  { page: board, label: 'Board', icon: 'board' },
  { page: devices, label: 'Devices', icon: 'devices' },
  { page: inventory, label: 'Inventory', icon: 'inventory' },
  { page: policy, label: 'Policy', icon: 'policy' },
  { page: exceptions, label: 'Exceptions', icon: 'exceptions' },
  { page: reports, label: 'Reports', icon: 'reports' },
  { page: signIns, label: 'Sign-ins', icon: 'person' },
  { page: tokens, label: 'Tokens', icon: 'tokens' },
  { page: audit, label: 'Audit log', icon: 'audit' },
];

/** A fixed path comes before one with a parameter in its place. */
export const PAGES: Page[] = [
  ...SECTIONS.map(({ page }) => page),
  ...[rejectsExport, reject, session, finding, liveCheck],
  ...[invites, missingOwners, device, inventoryDevices],
  ...[release, proposals, proposal, signers, rules, backtests, backtest],
];

export const FORMS: Form[] = [
  ...[createInvite, keepInvite, revokeInvite, moveDevice, revokeDevice],
  ...[advanceRollout, haltRollout],
  ...[grant, refuse, endGrant, closeReport, takeDown],
  ...[createToken, keepToken, revokeToken, endSignIn],
];
