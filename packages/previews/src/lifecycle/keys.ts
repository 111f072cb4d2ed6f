// Where previews keep their records. Workspace names have no slash, so prefixes never overlap.

export const LIVE = "previews/live/";
export const REAPED = "previews/reaped/";
export const UNOWNED = "previews/unowned/";
export const WORKSPACES = "previews/workspaces/";
export const API_KEYS = "previews/api-keys/";

/** Asks the replicas to remove a fork, if it is a file on their disk. */
export const REMOVAL_TOPIC = "previews.remove";

/** A pull request in one workspace. */
export interface Place {
  readonly workspace: string;
  readonly key: string;
}

const placeOf = ({ workspace, key }: Place): string => `${workspace}/${key.toLowerCase()}`;

export const keys = {
  live: (place: Place): string => LIVE + placeOf(place),
  pull: (place: Place): string => `previews/pulls/${placeOf(place)}`,
  reaped: (workspace: string, id: string): string => `${REAPED}${workspace}/${id}`,
  unowned: (yardId: string): string => UNOWNED + yardId,
  lease: (yardId: string): string => `previews/leases/${yardId}`,
  meter: (workspace: string): string => `previews/meters/${workspace}`,
  primary: (workspace: string): string => `previews/primary/${workspace}`,
  /** In the vault. */
  sealed: (yardId: string): string => `previews/${yardId}`,
};
