/**
 * Stands for a run of text that cannot be known, in any string of a step but its `text`. No argument or path can hold
 * a NUL, so it is never mistaken for one. `.claude/daily/$(date +%F).md` becomes `/project/.claude/daily/\0.md`.
 */
export const UNKNOWN = '\0';

export const isKnown = (value: string): boolean => !value.includes(UNKNOWN);

/** For people: a value with its unknown runs marked. */
export const display = (value: string): string => value.replaceAll(UNKNOWN, '<unknown>');
