import { describeSource, type Provenance } from '../../schema/provenance.ts';
import { oneLine } from '../base/text.ts';

/** Each fact stays on one line, so that a message cannot pass itself off as a line about signatures. */
export const statedFacts = ({ message, publisher, git }: Provenance = {}): string[] =>
  [
    publisher && `Publisher: ${publisher}`,
    git && `Commit: ${describeSource(git)}`,
    message && `Message: ${message}`,
  ].flatMap((line) => (line ? oneLine(line) : []));

export function statedLines(provenance: Provenance | undefined): string[] {
  const facts = statedFacts(provenance);
  return facts.length > 0 ? ['Stated by the publisher, and not checked:', ...facts.map((fact) => `  ${fact}`)] : [];
}
