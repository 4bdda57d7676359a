// The parser knows only bash. Parts of a word that are zsh's own pass through it as private-use characters.
const START = '\ue0ff';
const OFFSET = 0xe100;

export const mask = (text: string): string =>
  START + text.replace(/[^\u0080-\uffff]/g, (character) => String.fromCharCode(OFFSET + character.charCodeAt(0)));

export const isMasked = (text: string): boolean => text.includes(START);

export const unmask = (text: string): string =>
  isMasked(text)
    ? text.replaceAll(START, '').replace(/[\ue100-\ue17f]/g, (each) => String.fromCharCode(each.charCodeAt(0) - OFFSET))
    : text;

/** Plain text at the even indexes, and what was masked at the odd ones. */
export const splitAtMasks = (text: string): string[] =>
  text.split(/(\ue0ff(?:[\u0080-\ue0fe\ue100-\uffff]*[\ue100-\ue17f])?)/).map(unmask);
