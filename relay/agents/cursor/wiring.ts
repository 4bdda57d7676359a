import { dirname } from 'node:path';
import { shellQuote } from '../../base/shell-quote.ts';
import { flatFileObstacles, flatHooks } from '../formats/flat-hooks.ts';
import { committedLauncher } from '../formats/hook-entries.ts';
import { type Obstacle, probeOf, type Wiring } from '../wiring.ts';
import { adapter, GATES } from './adapter.ts';
import { managedPath, settingsPath } from './paths.ts';

/** In seconds, and long enough for a rule's script. */
const TIMEOUT = 600;

const SYNTAX = { comments: true };

const SCOPES = ['user', 'project'] as const;

/** With `failClosed`, a hook that prints nothing blocks the call. So where Holdgate is absent, this answers `{}`. */
const lineFor = (isThere: string, launcher: string, event: string): string =>
  `test ! ${isThere} || exec ${launcher} ${adapter.name} ${event}; echo {}`;

/** PowerShell prints the same answer and reads the rest as a comment, while other shells discard one string. */
const ANSWER_IN_POWERSHELL = String.raw`echo "\" | Out-Null); echo '{}' # PowerShell stops here" >/dev/null;`;

const obstaclesIn = (path: string): Obstacle[] => flatFileObstacles(path, 'Cursor', SYNTAX);

export const wiring: Wiring = {
  name: adapter.name,
  program: 'cursor',
  scopes: SCOPES,
  syntax: SYNTAX,
  form: flatHooks,
  events: [
    'sessionStart',
    'beforeSubmitPrompt',
    ...GATES,
    'postToolUse',
    'postToolUseFailure',
    'subagentStop',
    'preCompact',
    'stop',
    'sessionEnd',
  ],
  settingsPath,
  managedPath,
  handler(event, scope, home, place) {
    const committed = committedLauncher(home, place);
    const own = [home.launcher, dirname(home.launcher)].map(shellQuote).join(' ');
    // Each form is one command, so that the event reaches it whichever way Cursor attaches it to the line.
    const command =
      scope === 'project'
        ? `(${ANSWER_IN_POWERSHELL} ${lineFor(`-x ${committed}`, committed, event)})`
        : `/bin/sh -c ${shellQuote(lineFor('-d "$1"', '"$0"', event))} ${own}`;
    return { type: 'command', command, timeout: TIMEOUT, failClosed: true };
  },
  obstacles: (place) =>
    [...new Set(SCOPES.map((scope) => settingsPath(scope, place))), managedPath(process.platform, place.env)].flatMap(
      obstaclesIn,
    ),
  obstaclesIn,
  overrides: () => [],
  caveat: "It runs a project's hooks only in a trusted workspace.",
  probe: probeOf('preToolUse'),
};
