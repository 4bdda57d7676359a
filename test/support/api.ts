/** Calls a server's API, by default as its admin, and throws unless that works. */
export const apiOf =
  ({ url, adminToken }) =>
  async (method: string, path: string, body?: object, token = adminToken) => {
    const headers = { authorization: `Bearer ${token}` };
    const response = await fetch(`${url}/api/v1${path}`, { method, headers, body: JSON.stringify(body) });
    if (!response.ok) throw new Error(`${method} ${path} answered ${response.status}: ${await response.text()}`);
    return response.status === 204 ? undefined : response.json();
  };
