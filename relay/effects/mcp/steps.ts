// The steps of the actions that only tools have.

import { UNKNOWN } from '../../base/unknown.ts';
import type { Analysis } from '../analysis.ts';
import type { Action } from '../call.ts';
import { absolute, normalise } from '../files.ts';
import { runChild } from '../invoke.ts';
import { newScope } from '../shell/scope.ts';
import { statementsOf } from '../sql/statements.ts';
import { EMPTY, literal } from '../value.ts';

export function addRun({ words, folder, elsewhere }: Action & { kind: 'run' }, analysis: Analysis): void {
  const { cwd, home } = analysis.world;
  const expand = (word: string): string => word.replace(/^~(?=\/|$)/, () => home);
  const scope = newScope(elsewhere ? UNKNOWN : normalise(absolute(expand(folder ?? '.'), cwd)));
  scope.elsewhere = elsewhere === true;
  runChild(words.map(expand).map(literal), { analysis, scope, source: '', stdin: EMPTY, captured: false });
}

export function addSql(text: string, tool: string, analysis: Analysis): void {
  analysis.spend('characters', text.length);
  analysis.open(tool, { cwd: analysis.world.cwd, elsewhere: false }).step.sql = statementsOf(text);
}
