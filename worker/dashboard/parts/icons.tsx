const PATHS = {
  logo: 'M3 14V7.5a5 5 0 0 1 10 0V14M6.3 14V6.5M9.7 14V6.5M3 10h10',
  overview: 'M2.5 2.5H7v6H2.5zM9.5 2.5h4v3h-4zM9.5 8h4v5.5h-4zM2.5 11H7v2.5H2.5z',
  rejects: 'M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2zM3.8 3.8l8.4 8.4',
  board: 'M2.5 3h11v8h-6l-3 2.5V11h-2zM5.5 5.8h5M5.5 8.2h3',
  history: 'M2.4 8.6A5.6 5.6 0 1 0 3.6 4.4M3.2 1.8v3h3M8 5v3.2l2.2 1.2',
  devices: 'M3 3.5h10v7H3zM1.5 13h13',
  inventory: 'M8 1.8l5.5 3v6.4l-5.5 3-5.5-3V4.8zM2.5 4.8L8 7.8l5.5-3M8 7.8v6.4',
  policy: 'M8 1.8l5.2 1.9v4c0 3-2 5.3-5.2 6.5C4.8 13 2.8 10.7 2.8 7.7v-4zM5.8 8l1.6 1.6 2.9-3.2',
  exceptions: 'M3.5 7.5h9v6h-9zM5.5 7.5V4.8a2.5 2.5 0 0 1 4.9-.7',
  reports: 'M3.5 14V2.5M3.5 3h9l-2 3 2 3h-9',
  tokens: 'M5.2 8a2.8 2.8 0 1 0 0 5.6 2.8 2.8 0 0 0 0-5.6zM7.2 8.8l6-6M11.2 4.8l2 2',
  person: 'M8 2.3a2.7 2.7 0 1 0 0 5.4 2.7 2.7 0 0 0 0-5.4zM2.8 13.7c.5-2.4 2.5-3.7 5.2-3.7s4.7 1.3 5.2 3.7',
  audit: 'M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2zM8 4.8V8l2.2 1.4',
  search: 'M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zM10.3 10.3l3.2 3.2',
  check: 'M3.5 8.5l3 3 6-7',
  next: 'M6 3.5L10.5 8 6 12.5',
  close: 'M4.5 4.5l7 7M11.5 4.5l-7 7',
} as const;

export type IconName = keyof typeof PATHS;

export const Icon = ({ name }: { name: IconName }) => (
  <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
    <path d={PATHS[name]} />
  </svg>
);

export const FAVICON = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="-3 -3 22 22">
<rect x="-3" y="-3" width="22" height="22" rx="5" fill="#4f55d6"/>
<path d="${PATHS.logo}" fill="none" stroke="#fff" stroke-width="1.6" stroke-linecap="round"/></svg>`;
