/** The signs that work is finished. The `completion` op reports them, and a rule's `state` tests them. */
export const INDICATORS = [
  'tree_clean',
  'tests_green',
  'docs_touched',
  'marker_created',
  'ticket_closed',
  'code_simplified',
] as const;
export type Indicator = (typeof INDICATORS)[number];
