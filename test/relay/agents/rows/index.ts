// How each agent spells its calls, for contract.test.ts. A call is `[tool, input]`, in the client's own names.
// - `shell(command)` is one call. `write(path)`, `read(path)` and `fetch(url)` list one for each tool with that effect,
//   where the file exists and holds "old". `others(project)` lists a harmless call of every other tool.
// - `recorded` names a recorded event from before a call, `asks` says whether the agent can put a question to the user,
//   and `project` is the variable that names the project in its commands.
import { claudeCode } from './claude-code.ts';
import { cline } from './cline.ts';
import { codex } from './codex.ts';
import { copilot } from './copilot.ts';
import { cursor } from './cursor.ts';
import { gemini } from './gemini.ts';
import { opencode } from './opencode.ts';
import { pi } from './pi.ts';
import { qwen } from './qwen.ts';
import { vscode } from './vscode.ts';

export const ROWS = {
  'claude-code': claudeCode,
  codex,
  copilot,
  vscode,
  cursor,
  gemini,
  qwen,
  opencode,
  pi,
  cline,
  generic: { ...claudeCode, recorded: undefined, asks: false, project: undefined },
};

/** An agent whose payloads or answers have another shape replaces these in its row. */
export const LIKE_CLAUDE_CODE = {
  calling: (recorded, tool_name, tool_input) => ({ ...recorded, tool_name, tool_input }),
  inProject: (payload, cwd) => ({ ...payload, cwd }),
  verdictOf(answer) {
    const { permissionDecision, permissionDecisionReason } = answer.hookSpecificOutput ?? answer;
    const verdict = (permissionDecision ?? answer.decision ?? 'none').replace('block', 'deny');
    return { verdict, reason: permissionDecisionReason ?? (answer.reason || undefined) };
  },
};
