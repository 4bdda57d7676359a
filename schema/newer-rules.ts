// A pack's rule may use a feature that older devices lack. A signed policy then holds the form that they can enforce,
// and the whole rule travels beside it, in a field that they ignore. So do the teams' leads.
import * as v from 'valibot';
import { Count } from './common.ts';
import { Leads } from './leads.ts';
import { type CompiledPolicy, CompiledRule } from './policy.ts';

/** The fields of a release or a draft that hold a policy. */
export const POLICY_FIELDS = ['stable', 'candidate', 'policy'] as const;
export type PolicyHolder = { [Field in (typeof POLICY_FIELDS)[number]]?: CompiledPolicy | undefined };

const NewerRule = v.object({
  level: Count,
  field: v.picklist(POLICY_FIELDS),
  team: v.optional(v.string()),
  /** Its place among the rules, where it replaces an older form or is inserted. */
  index: Count,
  rule: CompiledRule,
});
export type NewerRule = v.InferOutput<typeof NewerRule>;

/** Reads the rules that a device of this level can enforce. Those of a later level are passed over unread. */
export const newerRulesUpTo = (level: number) =>
  v.optional(
    v.pipe(
      v.array(v.looseObject({ level: Count })),
      v.transform((entries): unknown => entries.filter((entry) => entry.level <= level)),
      v.array(NewerRule),
    ),
  );

const LeadsOfTeam = v.object({ field: v.picklist(POLICY_FIELDS), team: v.string(), leads: Leads });
export type LeadsOfTeam = v.InferOutput<typeof LeadsOfTeam>;
export const TeamLeads = v.optional(v.array(LeadsOfTeam));

export interface NewerParts {
  newer_rules?: NewerRule[] | undefined;
  team_leads?: LeadsOfTeam[] | undefined;
}

/** Puts the newer rules and the leads in their places, which gives back the policies as they were compiled. */
export function withNewerRules<Signed extends PolicyHolder & NewerParts>(signed: Signed): Signed {
  if (!signed.newer_rules && !signed.team_leads) return signed;
  const merged = structuredClone(signed);
  delete merged.newer_rules;
  delete merged.team_leads;
  for (const { field, team, leads } of signed.team_leads ?? []) {
    // A name such as `__proto__` must not reach what every object inherits.
    const section = new Map(Object.entries(merged[field]?.teams ?? {})).get(team);
    if (section) section.leads = leads;
  }
  for (const { field, team, index, rule } of signed.newer_rules ?? []) {
    const rules = (team === undefined ? merged[field] : merged[field]?.teams[team])?.rules ?? [];
    const older = rules.findIndex(({ id }) => id === rule.id);
    if (older < 0) rules.splice(index, 0, rule);
    else rules[older] = rule;
  }
  return merged;
}
