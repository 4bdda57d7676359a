// Turns a shared finding into a pack of a policy file. Signing it is left to `policy publish`, and so to its review.
import { readFileSync, writeFileSync } from 'node:fs';
import * as v from 'valibot';
import { type FleetFinding, type Promotion, packFrom } from '../../schema/board.ts';
import { describeIssues } from '../../schema/common.ts';
import { KnowledgePack } from '../../schema/ops/coordination.ts';
import type { CompiledPolicy } from '../../schema/policy.ts';
import { sectionsOfTeam, teamsOf } from '../../schema/team.ts';
import { asYaml, withPack } from '../admin/add-pack.ts';
import { UserError } from '../base/errors.ts';
import { quoted } from '../base/text.ts';
import { cleanedText } from '../ops/knowledge/untrusted.ts';
import { compileFile, compilePolicy } from './policy-file.ts';

/** The packs of each team that reads the finding. */
function packsFor(policy: CompiledPolicy, finding: FleetFinding): KnowledgePack[][] {
  const teams = teamsOf(finding);
  return (teams.length > 0 ? teams : [undefined]).map(
    (team) => [...sectionsOfTeam(policy, team), policy].find(({ ops }) => ops.knowledge)?.ops.knowledge?.packs ?? [],
  );
}

/** The file changes only if the policy is still valid, and the finding's teams get the pack. */
export function promoteFinding(finding: FleetFinding, file: string, promotion: Promotion): KnowledgePack {
  const draft = packFrom({ ...finding, text: cleanedText(finding.text) }, promotion);
  if (!draft.keywords && !draft.paths) {
    throw new UserError('Say what brings the pack up: --keywords for words of a prompt, or --path for files.');
  }
  const parsed = v.safeParse(KnowledgePack, draft);
  if (!parsed.success) throw new UserError(`That makes no pack: ${describeIssues(parsed.issues)}`);
  const pack = parsed.output;
  const isSame = ({ text, repos }: KnowledgePack): boolean =>
    text === pack.text && String(repos) === String(pack.repos);

  const earlier = packsFor(compileFile(file).policy, finding)
    .flat()
    .find((other) => isSame(other) || other.name === pack.name);
  if (earlier) {
    const fix = isSame(earlier) ? 'It has this text already.' : 'Choose another --name.';
    throw new UserError(`${file} has a pack named ${quoted(earlier.name)}. ${fix}`);
  }
  const edited = withPack(readFileSync(file, 'utf8'), pack);
  if (!packsFor(compilePolicy(edited, file).policy, finding).every((packs) => packs.some(isSame))) {
    throw new UserError(
      `${file} does not itself set \`knowledge\` under \`ops\` for the finding's team, so nothing was changed. ` +
        `Add this to \`packs\` where it is set:\n${asYaml([pack])}`,
    );
  }
  writeFileSync(file, edited);
  return pack;
}
