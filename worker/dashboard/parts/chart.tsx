// Bars in SVG. Positions are percentages, so the chart takes any width while its text keeps its size.
import { DAY_MS, HOUR_MS } from '../../../schema/time.ts';
import { clockOf, dayOf, number, shortNumber } from '../words.ts';

interface Series {
  label: string;
  /** Its class in the style sheet. */
  tone: 'calls' | 'enforced' | 'suppressed' | 'good';
  /** One for each bar. */
  values: number[];
  /** The list of what its total counts. */
  href?: string;
}

const TOP = 8;
const HEIGHT = 120;
const TIME_LABELS = 4;
/** The share of a bar's slot that stays empty. */
const GAP = 0.28;

/** A round number at or above `highest`, whose half is whole. */
function ceilingFor(highest: number): number {
  const unit = 10 ** Math.floor(Math.log10(Math.max(highest, 1)));
  const ceilings = [10, 12, 16, 20, 30, 40, 60, 80].map((tenths) => (tenths * unit) / 10);
  return ceilings.find((ceiling) => ceiling >= highest && ceiling % 2 === 0) ?? 10 * unit;
}

const hourOf = (time: number): string => clockOf(time).slice(0, 5);
const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

function Total({ label, tone, values, href }: Series) {
  const Tag = href ? 'a' : 'span';
  return (
    <Tag class={`key ${tone}`} href={href}>
      <b>{number(sum(values))}</b> {label}
    </Tag>
  );
}

interface ChartProps {
  title: string;
  start: number;
  barMs: number;
  series: Series[];
}

export function Chart({ title, start, barMs, series }: ChartProps) {
  const times = (series[0]?.values ?? []).map((_, bar) => start + bar * barMs);
  const ceiling = ceilingFor(Math.max(...series.flatMap(({ values }) => values)));
  const across = (bars: number): string => `${((100 * bars) / times.length).toFixed(2)}%`;
  const heightOf = (value: number): number => (value > 0 ? Math.max(2, Math.round((HEIGHT * value) / ceiling)) : 0);
  const width = (1 - GAP) / series.length;
  const labelEvery = Math.ceil(times.length / TIME_LABELS);

  function describe(time: number, bar: number): string {
    const when = barMs < DAY_MS ? `${dayOf(time)}, ${hourOf(time)} to ${hourOf(time + barMs)} UTC` : dayOf(time);
    return `${when}: ${series.map(({ label, values }) => `${number(values[bar] ?? 0)} ${label}`).join(', ')}`;
  }

  return (
    <figure class="chart card">
      <figcaption>
        <h2>{title}</h2>
        {series.map((one) => (
          <Total {...one} />
        ))}
      </figcaption>
      <svg height={TOP + HEIGHT + 24} role="img" aria-label={`${title} over time`}>
        {[0, 0.5, 1].map((level) => (
          <g class="level" transform={`translate(0 ${TOP + HEIGHT * (1 - level)})`}>
            <line x2="100%" />
            <text x="-8" y="4">
              {shortNumber(ceiling * level)}
            </text>
          </g>
        ))}
        {times.map((time, bar) => (
          <g class="slot">
            <title>{describe(time, bar)}</title>
            <rect class="area" x={across(bar)} y={TOP} width={across(1)} height={HEIGHT} />
            {series.map(({ tone, values }, place) => {
              const height = heightOf(values[bar] ?? 0);
              const x = across(bar + GAP / 2 + place * width);
              return <rect class={tone} x={x} y={TOP + HEIGHT - height} width={across(width)} height={height} rx="1" />;
            })}
            {bar % labelEvery === 2 && (
              <text x={across(bar + 0.5)} y={TOP + HEIGHT + 18}>
                {barMs > HOUR_MS ? dayOf(time) : hourOf(time)}
              </text>
            )}
          </g>
        ))}
      </svg>
    </figure>
  );
}
