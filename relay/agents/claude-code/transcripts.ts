import { createReadStream, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import * as v from 'valibot';
import { toolCallOf } from '../../effects/tools.ts';
import type { PastCall } from '../../store/history.ts';
import { adapter } from './adapter.ts';

const Line = v.pipe(
  v.string(),
  v.trim(),
  v.parseJson(),
  v.object({
    cwd: v.string(),
    sessionId: v.optional(v.string()),
    timestamp: v.optional(v.string()),
    permissionMode: v.optional(v.string()),
    isSidechain: v.optional(v.boolean()),
    agentId: v.optional(v.string()),
    message: v.object({ content: v.fallback(v.array(v.unknown()), []) }),
  }),
);

const ToolUse = v.object({ type: v.literal('tool_use'), id: v.string(), name: v.string(), input: v.looseObject({}) });

function filesUnder(path: string, since: number): string[] {
  if (!statSync(path).isDirectory()) return [path];
  return readdirSync(path, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && entry.name.endsWith('.jsonl'))
    .map((entry) => join(entry.parentPath, entry.name))
    .filter((file) => statSync(file).mtimeMs >= since);
}

/** The tool calls in a transcript, or in a folder of them. The format is the client's own, so odd lines are skipped. */
export async function* callsInTranscripts(path: string, since: number): AsyncGenerator<PastCall> {
  // A resumed or forked session repeats the calls of the one that it came from.
  const seen = new Set<string>();
  for (const file of filesUnder(path, since)) {
    let projectDir: string | undefined;
    // Only a prompt's line says which mode the calls after it are in.
    let permissionMode: string | undefined;
    for await (const text of createInterface(createReadStream(file))) {
      const line = !projectDir || /"(?:tool_use|permissionMode)"/.test(text) ? v.safeParse(Line, text) : undefined;
      if (!line?.success) continue;
      const { cwd, sessionId: session = file, timestamp, isSidechain, agentId, message } = line.output;
      projectDir ??= cwd;
      permissionMode = line.output.permissionMode ?? permissionMode;
      if (timestamp && Date.parse(timestamp) < since) continue;
      const actor = { ...(isSidechain && { id: agentId ?? 'subagent' }), permissionMode };
      for (const { id, name, input } of message.content.filter((block) => v.is(ToolUse, block))) {
        if (seen.has(id)) continue;
        seen.add(id);
        try {
          yield { agent: adapter.name, session, cwd, projectDir, actor, call: toolCallOf(name, input) };
        } catch {
          // The client refuses a call with bad arguments before any hook sees it.
        }
      }
    }
  }
}
