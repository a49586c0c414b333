import type { Blobs } from '../bus/blobs.js';
import { Recent } from '../common/recent.js';
import { migrating } from '../machines/migrations/migrate.js';
import { Plan, type StoredPlan, storedPlanSchema } from '../machines/plan.js';

/** Plans never change, so those in use are kept at hand. */
export class Plans {
  private readonly loaded = new Recent<Plan>(32);

  constructor(private readonly blobs: Blobs) {}

  get(id: string): Promise<Plan> {
    return this.loaded.get(
      id,
      async () => new Plan(await this.blobs.get(`plan-${id}`, migrating('plan', storedPlanSchema))),
    );
  }

  async put(stored: StoredPlan): Promise<Plan> {
    await this.blobs.put(`plan-${stored.id}`, stored);
    const plan = new Plan(stored);
    this.loaded.set(stored.id, Promise.resolve(plan));
    return plan;
  }
}
