import type { Command } from 'commander';
import { currentDevice, currentWorld, inheritedSession } from '../context.ts';

async function serve(): Promise<void> {
  // Imported here, so that `holdgate --help` does not load the SDK.
  const { serveStdio } = await import('@modelcontextprotocol/server/stdio');
  const { createMcpServer } = await import('../mcp/server.ts');
  const device = currentDevice();
  serveStdio(() => createMcpServer(device, currentWorld, inheritedSession()));
}

export function define(command: Command): void {
  command
    .description('offer note, task, reserve, mail, journal_search and board_search as MCP tools, over stdio')
    .action(serve);
}
