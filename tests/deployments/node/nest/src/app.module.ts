import { Body, Controller, Module, Post } from '@nestjs/common';
import { OrdersService } from './orders.service.js';

@Controller()
class OrdersController {
  constructor(private readonly orders: OrdersService) {}

  @Post('orders/search')
  search(@Body('ref') ref: string) {
    return { invoiced: this.orders.invoiced.has(ref) };
  }
}

@Module({ controllers: [OrdersController], providers: [OrdersService] })
export class AppModule {}
