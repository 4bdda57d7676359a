// What the fleet's commands share: asking the server as this machine's admin.
import { Option } from 'commander';
import * as v from 'valibot';
import { Instant } from '../../../../schema/api.ts';
import { Duration, durationMs, timestamp } from '../../../../schema/common.ts';
import { readAdmin } from '../../../admin/session.ts';
import { currentHome } from '../../../host/home.ts';
import { type ApiAnswer, callApi, type Filters, listAll, withQuery } from '../../../sync/api-client.ts';
import { parsedBy } from '../../options.ts';

export const ask = (method: string, path: string, body?: object): Promise<ApiAnswer> =>
  callApi(readAdmin(currentHome()), method, path, { body });

export const get = (path: string, filters: Filters = {}): Promise<ApiAnswer> => ask('GET', withQuery(path, filters));

export const list = <Item extends v.GenericSchema>(
  path: string,
  item: Item,
  filters?: Filters,
  most?: number,
): Promise<v.InferOutput<Item>[]> => listAll(readAdmin(currentHome()), path, item, filters, most);

export function timeOption(flag: '--since' | '--until', description: string): Option {
  const parse = (value: string): string =>
    timestamp(v.is(Duration, value) ? Date.now() - durationMs(value) : parsedBy(Instant)(value));
  return new Option(
    `${flag} <when>`,
    `${description}: a date, a time with its zone, or how long ago, as in 7d`,
  ).argParser(parse);
}
