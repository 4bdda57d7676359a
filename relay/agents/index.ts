import type { Adapter } from './agent.ts';
import { claudeCode } from './claude-code/adapter.ts';

export const DEFAULT_AGENT: string = claudeCode.name;

export const ADAPTERS: ReadonlyMap<string, Adapter> = new Map([claudeCode].map((adapter) => [adapter.name, adapter]));
