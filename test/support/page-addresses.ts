/** An address for each page, found through the API. `get` reads a path under /api/v1. */
export async function addressesOfPages(get) {
  const first = async (path: string) => (await get(path)).items[0];
  const [reject, note, backtest, device, finding, { serial }] = await Promise.all([
    first('/records?kind=reject&rule=no-prod-changes&limit=1'),
    first('/records?kind=note&limit=1'),
    first('/backtests'),
    first('/devices?standing=stale&limit=1'),
    first('/findings?limit=1'),
    get('/fleet'),
  ]);
  return {
    overview: '/',
    rejects: '/rejects',
    reject: `/rejects/${reject.device}/${reject.id}`,
    board: '/board',
    'board-latest': '/board?show=all',
    finding: `/board/findings/${finding.id}?keywords=retry`,
    session: `/board/session?${new URLSearchParams({ device: note.device, session: note.session })}`,
    history: '/history',
    'history-of-path': '/history?path=migrations&period=24h',
    devices: '/devices',
    device: `/devices/${device.id}`,
    invites: '/devices/invites',
    missing: '/devices/missing',
    inventory: '/inventory',
    'inventory-by-device': '/inventory/devices',
    policy: '/policy',
    proposals: '/policy/proposals',
    signers: '/policy/signers',
    release: `/policy/releases/${serial}`,
    rules: '/policy/rules',
    backtests: '/policy/backtests',
    backtest: `/policy/backtests/${backtest.id}`,
    exceptions: '/exceptions',
    reports: '/reports',
    'sign-ins': '/sign-ins',
    tokens: '/tokens',
    audit: '/audit',
  };
}
