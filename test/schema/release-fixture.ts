export const policy = {
  version: 1,
  mode: 'enforce',
  on_error: 'deny',
  executor: 'enforce',
  rules: [],
  ops: {},
  teams: {},
};

export const releaseOf = (fleet, serial, fields = {}) => ({
  format: 1,
  fleet,
  serial,
  level: 1,
  created_at: '2026-01-31T09:30:00.000Z',
  stable: policy,
  ...fields,
});
