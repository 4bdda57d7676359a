// What surrounds every page.
import { raw } from 'hono/html';
import type { PropsWithChildren } from 'hono/jsx';
import { hasRole } from '../../schema/access.ts';
import { ASSETS } from './assets.ts';
import { returnTo } from './links.ts';
import type { View } from './page.ts';
import { SECTIONS } from './pages/index.ts';
import { Icon } from './parts/icons.tsx';
import { Prose, Written } from './parts/text.tsx';
import { type Outcome, type Visit, VisitContext } from './visit.ts';

const Document = ({ title, children }: PropsWithChildren<{ title: string }>) => (
  <>
    {raw('<!doctype html>')}
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <meta name="color-scheme" content="light dark" />
        <title>{`${title} · Holdgate`}</title>
        <link rel="icon" href={ASSETS.icon.path} />
        <link rel="stylesheet" href={ASSETS.style.path} />
        <script type="module" src={ASSETS.script.path} />
      </head>
      <body>{children}</body>
    </html>
  </>
);

const Brand = () => (
  <a class="brand" href="/">
    <Icon name="logo" />
    Holdgate
  </a>
);

export const Notice = ({ tone, text }: Outcome) => (
  <p class={`notice ${tone}`} role={tone === 'bad' ? 'alert' : 'status'}>
    <Prose text={text} />
  </p>
);

/** The frame of a page for someone who is not signed in, which has no navigation. */
export const SignedOutFrame = ({ title, children }: PropsWithChildren<{ title: string }>) => (
  <Document title={title}>
    <main class="signed-out">
      <Brand />
      <div class="card">
        <h1>{title}</h1>
        {children}
      </div>
    </main>
  </Document>
);

function Sidebar({ visit: { caller, url } }: { visit: Visit }) {
  const here = `/${new URL(url).pathname.split('/')[1]}`;
  return (
    <header class="sidebar">
      <Brand />
      <nav aria-label="Sections">
        {SECTIONS.filter(({ page }) => hasRole(caller.role, page.access)).map(({ page, label, icon }) => (
          <a href={page.path} aria-current={page.path === here ? 'page' : undefined}>
            <Icon name={icon} />
            {label}
          </a>
        ))}
      </nav>
      <form class="account" method="post" action="/sign-out">
        <span>
          <b title={caller.name}>{caller.id === 'root' ? 'Server secret' : caller.name}</b>
          <small>{caller.role}</small>
        </span>
        <button type="submit" class="small">
          Sign out
        </button>
      </form>
    </header>
  );
}

function addressAfterForm({ http, url }: Visit): string | undefined {
  const { pathname, search } = new URL(url);
  return http.req.method === 'POST' ? pathname + search : undefined;
}

export const Frame = ({ visit, view: { title, parent, lead, tools, body } }: { visit: Visit; view: View }) => (
  <VisitContext.Provider value={visit}>
    <Document title={title}>
      <a class="skip" href="#content">
        Skip to the content
      </a>
      <Sidebar visit={visit} />
      <main id="content" class={visit.outcome && 'after-form'} data-address={addressAfterForm(visit)}>
        <div class="heading">
          <div>
            {parent && (
              <a class="parent" href={returnTo(visit.http, parent.href)}>
                {parent.label}
              </a>
            )}
            <h1>
              <Written text={title} />
            </h1>
            {lead && <p>{lead}</p>}
          </div>
          {tools && <div class="tools">{tools}</div>}
        </div>
        {body}
        {/* Below the content, so that it moves no row under the pointer. */}
        {visit.outcome && (
          <div class="outcome">
            <Notice {...visit.outcome} />
          </div>
        )}
      </main>
    </Document>
  </VisitContext.Provider>
);
