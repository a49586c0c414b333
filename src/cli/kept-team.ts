import type { Team } from '../team/team.js';

/** Lets a command's team stay open between two of its acts, for work that closing it would throw away. */
export class KeptTeam {
  private wish: Promise<unknown> | undefined;
  private kept: Team | undefined;
  private closing: Promise<void> = Promise.resolve();

  /** The team that is now in use stays open until then. */
  until(end: Promise<unknown> | undefined): void {
    this.wish = end;
  }

  /** For the end of an act. */
  async put(team: Team): Promise<void> {
    const { wish } = this;
    if (!wish) return team.close();
    this.kept = team;
    wish.then(() => (this.wish === wish ? this.close() : undefined)).catch(() => {});
  }

  /** Undefined if there is none, or it has closed. */
  async take(): Promise<Team | undefined> {
    const { kept } = this;
    this.kept = undefined;
    this.wish = undefined;
    await this.closing;
    return kept;
  }

  close(): Promise<void> {
    this.closing = this.take().then((team) => team?.close());
    return this.closing;
  }
}
