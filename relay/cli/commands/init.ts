import { writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { Command } from 'commander';
import { hasCode, UserError } from '../../base/errors.ts';
import { shellQuote } from '../../base/shell-quote.ts';
import { fileStamp } from '../../host/files.ts';
import { currentHome } from '../../host/home.ts';
import { SAMPLE_SCOPE, scopeFromOrigin } from '../../policy/origin-scope.ts';
import { print } from '../output.ts';

const starter = (scope: string | undefined): string => `version: 1

# observe blocks nothing, and logs what would have been refused: see \`holdgate rejects\`.
# Change it to enforce when that list looks right.
mode: observe

# Rules apply everywhere. Ops run, and records go to a fleet, only in these repositories.
# It is required to publish. ["*", unknown] is every folder, personal repositories too.
${scope ?? `# ${SAMPLE_SCOPE}`}

packs: [safety]
ops:
  # A hard reset and the like pass once a copy of what they destroy is made. \`holdgate undo\` brings it back.
  undo: { lenient: true }

rules:
  - id: no-edits-to-lockfiles
    action: deny
    reason: Lockfiles are written by the package manager.
    instead: Change the manifest, then run the package manager's install command.
    match:
      tool: [Edit, MultiEdit, Write]
      write: ["**/package-lock.json", "**/pnpm-lock.yaml", "**/yarn.lock", "**/Cargo.lock", "**/uv.lock"]
    examples:
      match: [{ tool: Edit, write: package-lock.json }]
      pass: [npm install left-pad]
`;

/** On a machine that signs for a fleet, the policy is most likely the fleet's, and may replace one that is in force. */
const nextSteps = (file: string): string[] =>
  fileStamp(currentHome().signingKey)
    ? [`policy publish ${file} --dry-run`, `policy publish ${file}`]
    : [`policy use ${file}`, 'install'];

function init(file: string): void {
  const scope = scopeFromOrigin(dirname(resolve(file)));
  try {
    writeFileSync(file, starter(scope), { flag: 'wx' });
  } catch (error) {
    throw hasCode(error, 'EEXIST') ? new UserError(`${file} already exists. Edit it, or name another file.`) : error;
  }
  print(
    `Wrote ${file}, in observe mode.`,
    scope
      ? `From this repository's origin, it has ${scope}`
      : 'There is no origin here, so fill in its "scope" before you publish it.',
    'Next:',
    ...nextSteps(shellQuote(file)).map((step) => `  holdgate ${step}`),
  );
}

export function define(command: Command): void {
  command.description('write a starter policy').argument('[file]', 'where to write it', 'holdgate.yaml').action(init);
}
