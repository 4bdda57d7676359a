import { McpServer } from '@modelcontextprotocol/server';
import { toStandardJsonSchema } from '@valibot/to-json-schema';
import type { World } from '../../effects/world.ts';
import { VERSION } from '../../host/installation.ts';
import { openActionContext } from '../../ops/action-context.ts';
import type { Device } from '../../store/device.ts';
import { TOOLS } from './tools.ts';

/** A client keeps one server for a lead and all its subagents, so who is calling is worked out at each call. */
export function createMcpServer(device: Device, world: () => World, inheritedSession: string | undefined): McpServer {
  const server = new McpServer({ name: 'holdgate', version: VERSION });
  for (const [name, { description, input, readOnly = false, act }] of Object.entries(TOOLS)) {
    const annotations = { readOnlyHint: readOnly, destructiveHint: false, openWorldHint: false };
    server.registerTool(name, { description, annotations, inputSchema: toStandardJsonSchema(input) }, async (given) => {
      const context = await openActionContext(device, world(), { name, given }, inheritedSession);
      return { content: [{ type: 'text', text: (await act(context, given)).join('\n') }] };
    });
  }
  return server;
}
