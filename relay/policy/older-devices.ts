// Naming a pack must not shut older devices out of a release, so its rules are signed in a form that they can enforce.
import { listed, Match } from '../../schema/match.ts';
import {
  type LeadsOfTeam,
  type NewerParts,
  type NewerRule,
  POLICY_FIELDS,
  type PolicyHolder,
} from '../../schema/newer-rules.ts';
import type { CompiledRule } from '../../schema/policy.ts';
import { featureLevelOf } from './feature-level.ts';
import type { Shape } from './read-document.ts';

const levelOf = (match: Match): number => featureLevelOf(Match as Shape, match);

/** An id that a policy's author chooses has no slash. */
const isFromPack = ({ id }: CompiledRule): boolean => id.includes('/');

/**
 * What a device of the first level can enforce of a match, if anything. Newer alternatives under `any` are left out,
 * and so are newer exemptions under `not` and `unless`, so the device goes on refusing all that it refused before.
 */
function firstLevelForm(match: Match): Match | undefined {
  if (levelOf(match) === 1) return match;
  const { any, all, not, ...form }: Match = match;
  for (const key of ['read', 'write', 'delete'] as const) {
    const paths = form[key];
    if (typeof paths !== 'object' || !('unless' in paths)) continue;
    const { unless: _, ...conditions } = paths;
    form[key] = conditions;
  }
  const alternatives = any?.flatMap((part) => firstLevelForm(part) ?? []);
  const parts = all?.flatMap((part) => firstLevelForm(part) ?? []);
  const exemptions = listed(not).filter((part) => levelOf(part) === 1);
  if (levelOf(form) > 1 || alternatives?.length === 0 || parts?.length !== all?.length) return undefined;
  const older = {
    ...form,
    ...(alternatives && { any: alternatives }),
    ...(parts && { all: parts }),
    ...(exemptions.length > 0 && { not: exemptions }),
  };
  return Object.keys(older).length > 0 ? older : undefined;
}

/** The content of a release or a draft as it is signed, with its level. `withNewerRules` undoes this. */
export function forOlderDevices<Content extends PolicyHolder>(
  schema: Shape,
  content: Content,
): Content & NewerParts & { level: number } {
  const older = { ...content };
  const newer: NewerRule[] = [];
  const named: LeadsOfTeam[] = [];
  for (const field of POLICY_FIELDS) {
    const policy = structuredClone(content[field]);
    if (!policy) continue;
    for (const [team, section] of [[undefined, policy] as const, ...Object.entries(policy.teams)]) {
      section.rules = section.rules.flatMap((rule, index) => {
        const level = isFromPack(rule) ? levelOf(rule.match) : 1;
        if (level === 1) return [rule];
        newer.push({ level, field, team, index, rule });
        const match = firstLevelForm(rule.match);
        return match ? [{ ...rule, match }] : [];
      });
    }
    for (const [team, { leads, ...section }] of Object.entries(policy.teams)) {
      if (leads) named.push({ field, team, leads });
      policy.teams[team] = section;
    }
    Object.assign(older, { [field]: policy });
  }
  return {
    ...older,
    level: featureLevelOf(schema, older),
    ...(newer.length > 0 && { newer_rules: newer }),
    ...(named.length > 0 && { team_leads: named }),
  };
}
