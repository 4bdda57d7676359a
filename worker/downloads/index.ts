// What a machine fetches before it has Holdgate, and so before it has a token.
import { Hono, type MiddlewareHandler } from 'hono';
import { fromBase64Url } from '../../schema/bytes.ts';
import type { Scope } from '../auth.ts';
import { ApiFailure } from '../errors.ts';
import { countStranger } from '../rate-limits.ts';
import { readPackage } from '../store/packages.ts';
import installer from './install.sh' with { type: 'text' };

type Env = { Variables: { scope: Scope } };

const counted: MiddlewareHandler<Env> = (c, next) => {
  const refusal = countStranger(c.var.scope);
  if (refusal) throw refusal;
  return next();
};

export const downloads = new Hono<Env>()
  .get('/install.sh', counted, (c) => c.text(installer))
  .get('/packages/:file{[0-9a-f]{64}\\.tgz}', counted, async (c) => {
    const base64 = await readPackage(c.var.scope.db, c.req.param('file').slice(0, 64));
    if (!base64)
      throw new ApiFailure('not_found', 'there is no such package; an admin can run `holdgate fleet package`');
    return c.body(fromBase64Url(base64), 200, {
      'content-type': 'application/gzip',
      'cache-control': 'public, max-age=31536000, immutable',
    });
  });
