import { Injectable } from '@nestjs/common';
import type { Event } from 'fiscalhook';

@Injectable()
export class OrdersService {
  readonly invoiced = new Set<string | null>();

  markInvoiced(event: Event<'authorized'>) {
    this.invoiced.add(event.ref);
  }
}
