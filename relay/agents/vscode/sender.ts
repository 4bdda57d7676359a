import { textsIn } from '../formats/payload.ts';

/** Both kinds of Copilot stamp an event with the time. Claude Code does not, and Cursor names its workspace. */
export const isFromEitherCopilot = (payload: unknown): payload is object =>
  typeof payload === 'object' && payload !== null && 'timestamp' in payload && !('workspace_roots' in payload);

/**
 * VS Code keeps transcripts in its extension's folder, gives each call an id,
 * and gives no reason for a stop. A tool with one of Claude Code's names is never its own.
 */
export function isFromVsCode(payload: unknown): boolean {
  if (!isFromEitherCopilot(payload)) return false;
  const { tool_name: tool, transcript_path: transcript } = textsIn(payload, 'tool_name', 'transcript_path');
  if (tool !== undefined && /^(?:[A-Z]|mcp__)/.test(tool)) return false;
  if ('hookEventName' in payload || /copilot-chat/i.test(transcript ?? '')) return true;
  if (tool !== undefined) return 'tool_use_id' in payload;
  return 'stop_hook_active' in payload && !('stop_reason' in payload || 'stopReason' in payload || transcript);
}
