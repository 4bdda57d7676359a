// `node workerd.ts DIR PORT`: the Worker on workerd and D1, in a process that a test can kill.
import { startMiniflare } from '../support/servers.ts';

const [dir, port] = process.argv.slice(2);
const { url } = await startMiniflare(dir, Number(port), { HOLDGATE_ADMIN_TOKEN: process.env.HOLDGATE_ADMIN_TOKEN });
console.log(`Listening on ${url}`);
