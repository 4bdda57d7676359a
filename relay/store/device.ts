import type { Home } from '../host/home.ts';
import type { StoreHandle } from './store-handle.ts';

/** This machine, as the commands and the sync work with it. */
export interface Device {
  home: Home;
  store: StoreHandle;
  now(): number;
  signal?: AbortSignal;
}
