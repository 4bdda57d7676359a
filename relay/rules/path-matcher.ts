import { canonical, splitGlobs, UNKNOWN_PATTERN } from '../base/glob.ts';
import { lazy } from '../base/lazy.ts';
import { ANY_DEPTH, matchSegments, type PathGlob, parsePathGlob, type Segment } from '../base/path-glob.ts';
import { isKnown } from '../base/unknown.ts';
import type { PathEffect } from '../effects/step.ts';
import type { World } from '../effects/world.ts';
import { createLinkFinder, type Link, spellingsThrough } from './path-links.ts';
import { type Place, placeOf } from './place.ts';
import { findSelected } from './selected-paths.ts';

/** An effect's path under each of its names. Making it once serves every rule. */
export interface Target {
  effect: PathEffect;
  real: Place;
  /** The real place comes first. */
  places: readonly Place[];
  links: readonly Link[];
}

export interface PathMatcher {
  /** Whether an absolute path matches as it is spelt. For a list of what is allowed, give it the real path. */
  matches(path: string, world: World): boolean;
  /** Whether an effect reaches anything that matches: by any spelling, or inside a folder that it takes whole. */
  touches(effect: PathEffect, world: World): boolean;
  /** The effect that matches: the target's own, or that on one of the paths that it summarises. */
  reached(
    target: Target,
    world: World,
    hasShape: (effect: PathEffect) => boolean,
    isExempt: (target: Target) => boolean,
  ): PathEffect | undefined;
}

export function targetOf(effect: PathEffect, world: World, links: readonly Link[]): Target {
  const real = placeOf(effect.real, world);
  const others = [effect.path, ...spellingsThrough(links, effect.real)].filter((path) => path !== effect.real);
  return { effect, real, links, places: [real, ...others.map((path) => placeOf(path, world))] };
}

/** The globs of a list that name paths to look for. */
export const soughtGlobs = (globs: readonly string[]): string[] =>
  splitGlobs(globs).included.filter((glob) => glob !== UNKNOWN_PATTERN);

function isAt({ anchor, segments }: PathGlob, place: Place): boolean {
  if (place.rootless) {
    // `$DIR/.env` is a .env wherever it lies, but nothing can be said of `$DIR`.
    const isAnywhere = anchor === '/' && segments[0] === ANY_DEPTH && segments.length > 1;
    return isAnywhere && place.names.length > 1 && matchSegments(segments, place.names, 0);
  }
  return place.starts[anchor].some((start) => matchSegments(segments, place.names, start));
}

/** Looks no deeper than the segments spell out, so its cost does not grow with the tree. */
function existsIn(folder: string, [segment, ...rest]: readonly Segment[], world: World): boolean {
  if (segment === undefined) return world.disk.kind(folder) !== undefined;
  if (segment === ANY_DEPTH) return existsIn(folder, rest, world);
  const names =
    segment.literal === undefined
      ? world.disk.list(folder).filter((name) => segment.test(canonical(name, world.caseInsensitive)))
      : [segment.literal];
  return names.some((name) => existsIn(`${folder}/${name}`, rest, world));
}

/** Whether a folder is on the way to what a glob names. Past a wildcard, only the disk can tell. */
function leadsThrough(glob: PathGlob, place: Place, mayLook: () => boolean, world: World): boolean {
  if (place.above.includes(glob.anchor)) return true;
  const { segments, fixed } = glob;
  return place.starts[glob.anchor].some((start) => {
    const depth = place.names.length - start;
    if (fixed.some((name, index) => index < depth && name !== place.names[start + index])) return false;
    if (depth <= fixed.length) return depth < segments.length;
    const isCutAt = (cut: number): boolean =>
      matchSegments(segments.slice(0, cut), place.names, start) && existsIn(place.path, segments.slice(cut), world);
    return mayLook() && segments.some((_, cut) => cut > fixed.length && isCutAt(cut));
  });
}

/** Globs against paths. They start at the project, or at `/`, `~/` or another anchor, and `!` excludes. */
export function createPathMatcher(globs: readonly string[]): PathMatcher {
  const { included, excluded } = splitGlobs(globs);
  const seeksUnknown = included.includes(UNKNOWN_PATTERN);
  const skipsUnknown = excluded.includes(UNKNOWN_PATTERN);
  const parsed: Record<'sought' | 'skipped', PathGlob[]>[] = [];
  let findLinks: ReturnType<typeof createLinkFinder> | undefined;

  function globsFor({ caseInsensitive }: World): (typeof parsed)[number] {
    const parse = (list: readonly string[]): PathGlob[] =>
      soughtGlobs(list).flatMap((glob) => parsePathGlob(glob, caseInsensitive));
    const slot = Number(caseInsensitive);
    parsed[slot] ??= { sought: parse(included), skipped: parse(excluded) };
    return parsed[slot];
  }

  function touchesTarget({ effect, real, places }: Target, world: World): boolean {
    const { sought, skipped } = globsFor(world);
    const isUnknown = real.rootless || (!effect.someEntries && !isKnown(effect.real));
    if (isUnknown && skipsUnknown) return false;
    const isDelete = effect.access === 'delete';
    const isSkipped = (place: Place): boolean => skipped.some((glob) => isAt(glob, place));
    const isSought = (place: Place): boolean => {
      // Searching or formatting the whole project is not aimed at any one file in it.
      const takesAll = effect.recursive && (isDelete || !place.holdsWorkplace);
      const mayLook = lazy(() => isDelete && world.disk.kind(place.path) !== undefined);
      return sought.some((glob) => isAt(glob, place) || (takesAll && leadsThrough(glob, place, mayLook, world)));
    };
    const isFound = (isUnknown && seeksUnknown) || places.some((place) => isSought(place) && !isSkipped(place));
    return isFound && !isSkipped(real);
  }

  const reached: PathMatcher['reached'] = (target, world, hasShape, isExempt) => {
    const { effect, links } = target;
    const counts = (each: Target): boolean => hasShape(each.effect) && touchesTarget(each, world) && !isExempt(each);
    if (counts(target)) return effect;
    const { among: selection } = effect;
    if (!selection || ![true, false].some((recursive) => hasShape({ ...effect, recursive }))) return undefined;
    const { sought, skipped } = globsFor(world);
    const trees = skipped.filter(({ segments }) => segments.at(-1) === ANY_DEPTH);
    const skips = (folder: string): boolean => trees.some((glob) => isAt(glob, placeOf(folder, world)));
    const holds = (member: PathEffect): boolean => counts(targetOf(member, world, links));
    return findSelected({ effect, selection, globs: sought, skips, holds }, world);
  };

  return {
    reached,
    touches(effect, world) {
      findLinks ??= createLinkFinder(soughtGlobs(globs).flatMap((glob) => parsePathGlob(glob, false)));
      return (
        reached(
          targetOf(effect, world, findLinks(world)),
          world,
          () => true,
          () => false,
        ) !== undefined
      );
    },
    matches(path, world) {
      const effect: PathEffect = {
        access: 'read',
        path,
        real: path,
        recursive: false,
        kind: 'content',
        someEntries: false,
      };
      return touchesTarget(targetOf(effect, world, []), world);
    },
  };
}
