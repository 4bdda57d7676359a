// A shared finding was written by an agent on another machine, and has passed through the server unsigned.
import { MAX_SHARED_LENGTH } from '../../../schema/sharing.ts';
import { excerpt } from '../../effects/redaction/redact.ts';
import { quotedLines } from '../wording.ts';

const LINE_BREAK = /\r\n|[\r\v\f\u0085\u2028\u2029]/g;
/** What a model reads and a person does not see. The two joiners stay, since some scripts need them. */
const UNSEEN = /(?![\n\t\u200c\u200d])[\p{Cc}\p{Default_Ignorable_Code_Point}]/gu;

/** Unseen characters go first, so that none can hide a secret from the redaction. */
export const cleanedText = (text: string): string =>
  excerpt(text.toWellFormed().replace(LINE_BREAK, '\n').replace(UNSEEN, '').trim(), MAX_SHARED_LENGTH);

/** A device chooses its owner's name, so the name is made one word that cannot continue Holdgate's sentence. */
export const cleanedName = (name: string): string =>
  name.replace(UNSEEN, '').replace(/[^\p{L}\p{M}\p{N}@.+'-]+/gu, '_') || 'unknown';

/** Agents wrap a hook's words in tags, so a tag of the text's own could end the quotation. */
export const quotedAsData = (text: string): string => quotedLines(text.replace(/[<\ufe64\uff1c]/g, '&lt;'));
