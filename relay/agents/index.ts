import type { Adapter } from './agent.ts';
import { claudeCode } from './claude-code/adapter.ts';
import { generic } from './generic/adapter.ts';

export const DEFAULT_AGENT: string = claudeCode.name;

export const ADAPTERS: ReadonlyMap<string, Adapter> = new Map(
  [generic, claudeCode].map((adapter) => [adapter.name, adapter]),
);
