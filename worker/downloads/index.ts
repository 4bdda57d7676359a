// What a machine fetches before it has Holdgate, and so before it has a token.
import { Hono } from 'hono';
import { fromBase64Url } from '../../schema/bytes.ts';
import type { Scope } from '../auth.ts';
import { ApiFailure } from '../errors.ts';
import { readPackage } from '../store/packages.ts';
import installer from './install.sh' with { type: 'text' };

export const downloads = new Hono<{ Variables: { scope: Scope } }>()
  .get('/install.sh', (c) => c.text(installer))
  .get('/packages/:file{[0-9a-f]{64}\\.tgz}', async (c) => {
    const base64 = await readPackage(c.var.scope.db, c.req.param('file').slice(0, 64));
    if (!base64)
      throw new ApiFailure('not_found', 'there is no such package; an admin can run `holdgate fleet package`');
    return c.body(fromBase64Url(base64), 200, {
      'content-type': 'application/gzip',
      'cache-control': 'public, max-age=31536000, immutable',
    });
  });
