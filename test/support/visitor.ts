// A browser without a screen: it keeps cookies, says where its forms come from, and follows no redirect.

const ENTITIES = { '&amp;': '&', '&lt;': '<', '&gt;': '>', '&quot;': '"', '&#39;': "'" };
const decode = (html: string) => html.replace(/&(amp|lt|gt|quot|#39);/g, (entity) => ENTITIES[entity]);

export function createVisitor(url: string, transport = fetch) {
  const cookies = new Map<string, string>();

  async function request(path: string, init = {}) {
    const cookie = [...cookies].map((pair) => pair.join('=')).join('; ');
    const response = await transport(url + path, { ...init, headers: { cookie, ...init.headers }, redirect: 'manual' });
    for (const [, name, value] of response.headers.getSetCookie().map((line) => line.match(/^([^=]+)=([^;]*)/))) {
      if (value) cookies.set(name, value);
      else cookies.delete(name);
    }
    const html = await response.text();
    const all = (pattern: RegExp) => [...html.matchAll(pattern)].map(([, found]) => decode(found));
    return {
      ...{ status: response.status, headers: response.headers, location: response.headers.get('location'), html, all },
      get text() {
        return decode(html.replace(/<[^>]*>/g, ''));
      },
    };
  }

  const post = (path: string, fields = {}, headers: object = { origin: url }) =>
    request(path, { method: 'POST', body: new URLSearchParams(fields), headers });

  return { cookies, get: request, post, signIn: (token: string) => post('/sign-in', { token }) };
}

export async function signedIn({ url, adminToken, transport }, token = adminToken) {
  const visitor = createVisitor(url, transport);
  const { status, text } = await visitor.signIn(token);
  if (status !== 303) throw new Error(`Signing in answered ${status}: ${text}`);
  return visitor;
}
