// The Worker, with one more address that gives a page of the bucket's activity. Miniflare's own way in is far slower.
import { ACTIVITY_PREFIX } from '../../../worker/activity/rows.ts';
import worker from '../../../worker/runtimes/cloudflare.ts';

export default {
  ...worker,
  async fetch(request, env, context) {
    if (!request.url.endsWith('/bucket')) return worker.fetch(request, env, context);
    const cursor = request.headers.get('bench-cursor') || undefined;
    const page = await env.ARCHIVE.list({ prefix: ACTIVITY_PREFIX, cursor, limit: 200 });
    const objects = await Promise.all(page.objects.map(async ({ key }) => (await env.ARCHIVE.get(key)).arrayBuffer()));
    const headers = { 'bench-objects': String(objects.length), 'bench-cursor': page.truncated ? page.cursor : '' };
    // Gzip files that are put end to end are a gzip file.
    return new Response(new Blob(objects), { headers });
  },
};
