import type { Blobs } from '../../bus/blobs.js';
import { Plan, type StoredPlan, storedPlanSchema } from '../../machines/plan.js';

const KEPT = 32;

/** Plans never change, so those in use are kept at hand. */
export class Plans {
  private readonly loaded = new Map<string, Promise<Plan>>();

  constructor(private readonly blobs: Blobs) {}

  get(id: string): Promise<Plan> {
    const plan =
      this.loaded.get(id) ?? this.blobs.get(`plan-${id}`, storedPlanSchema).then((stored) => new Plan(stored));
    plan.catch(() => this.loaded.delete(id));
    this.keep(id, plan);
    return plan;
  }

  async put(stored: StoredPlan): Promise<Plan> {
    await this.blobs.put(`plan-${stored.id}`, stored);
    const plan = new Plan(stored);
    this.keep(stored.id, Promise.resolve(plan));
    return plan;
  }

  private keep(id: string, plan: Promise<Plan>): void {
    this.loaded.delete(id);
    this.loaded.set(id, plan);
    const [oldest] = this.loaded.keys();
    if (oldest && this.loaded.size > KEPT) this.loaded.delete(oldest);
  }
}
