import type { Adapter } from './agent.ts';
import { claudeCode } from './claude-code/adapter.ts';
import { codex } from './codex/adapter.ts';
import { copilot } from './copilot/adapter.ts';
import { gemini } from './gemini/adapter.ts';
import { generic } from './generic/adapter.ts';

export const DEFAULT_AGENT: string = claudeCode.name;

export const ADAPTERS: ReadonlyMap<string, Adapter> = new Map(
  [claudeCode, codex, copilot, gemini, generic].map((adapter) => [adapter.name, adapter]),
);
