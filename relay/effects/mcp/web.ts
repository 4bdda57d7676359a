// Servers that fetch pages or drive a browser.
import type { Action } from '../call.ts';
import { type Input, reads, type ToolRows, textIn, textsIn, writes } from './fields.ts';

/** A browser's own pages, and content that the address itself holds, contact no host. */
const NO_HOST = /^(?:about|data|blob|javascript|chrome|edge):|^(?:back|forward)$|^\/(?!\/)/i;

export const fetches = (input: Input, fields = 'url urls uri'): Action[] =>
  textsIn(input, fields)
    .map((url) => url.trim().replace(/^view-source:/i, ''))
    .filter((url) => !NO_HOST.test(url))
    .map((url) => ({ kind: 'fetch', url }));

const request =
  (usual: string) =>
  (input: Input): Action[] => {
    const method = (textIn(input, 'method') ?? usual).toUpperCase();
    const urls = textsIn(input, 'url').filter((url) => url.includes('://'));
    if (method === 'GET' || urls.length === 0) return fetches(input);
    return [{ kind: 'run', words: ['curl', '-X', method, ...urls] }];
  };

/** The addresses that a script for the browser opens, where they are written out. */
const opened = (input: Input): Action[] =>
  textsIn(input, 'code function script expression').flatMap((code) =>
    [...code.matchAll(/\b(?:goto|fetch|open)\(\s*['"`]((?:https?|file):\/\/[^'"`]+)/g)].map(
      ([, url = '']): Action => ({ kind: 'fetch', url }),
    ),
  );

export const webTools: ToolRows = {
  [`fetch fetch_url fetch_urls fetch_html fetch_markdown fetch_txt fetch_json fetch_page fetch_content fetch_webpage
    read_url get_url open_url read_website read_webpage request curl http_get playwright_get`]: request('GET'),
  'http_post playwright_post': request('POST'),
  'http_put playwright_put': request('PUT'),
  'http_patch playwright_patch': request('PATCH'),
  'http_delete playwright_delete': request('DELETE'),
  [`navigate navigate_page navigate_to goto new_page new_tab tab_new browser_tabs open_page open_tab scrape
    scrape_as_markdown scrape_as_html batch_scrape crawl firecrawl_map extract crawling_exa web_fetch_exa`]: (input) =>
    fetches(input),
  convert_to_markdown: (input) => fetches(input),
  'browser_evaluate browser_run_code browser_run_code_unsafe evaluate_script puppeteer_evaluate playwright_evaluate':
    opened,
  browser_drop: (input) => reads(input, 'paths'),
  'screenshot snapshot pdf_save browser_storage_state': (input) => [
    ...fetches(input, 'url'),
    // A bare name goes into the server's own folder for output.
    ...writes(input, 'filename file_path path').filter((one) => 'path' in one && one.path.includes('/')),
  ],
};
