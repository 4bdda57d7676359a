// A shared finding was written by an agent on another machine, and has passed through the server unsigned.
import { MAX_SHARED_LENGTH, visibleText } from '../../../schema/sharing.ts';
import { excerpt } from '../../effects/redaction/redact.ts';
import { quotedLines } from '../wording.ts';

/** Unseen characters go first, so that none can hide a secret from the redaction. */
export const cleanedText = (text: string): string => excerpt(visibleText(text), MAX_SHARED_LENGTH);

/** A device chooses its owner's name, so the name is made one word that cannot continue Holdgate's sentence. */
export const cleanedName = (name: string): string =>
  visibleText(name).replace(/[^\p{L}\p{M}\p{N}@.+'-]+/gu, '_') || 'unknown';

/** Agents wrap a hook's words in tags, so a tag of the text's own could end the quotation. */
export const quotedAsData = (text: string): string => quotedLines(text.replace(/[<\ufe64\uff1c]/g, '&lt;'));
