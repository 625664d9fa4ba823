import { App, Button, DatePicker, Drawer, Dropdown, Form, Input, Modal, Popconfirm, Select, Space, Table, Tabs, Tooltip } from 'antd';
import { useState } from 'react';
import { createRoot } from 'react-dom/client';

function Orders() {
  const { message } = App.useApp();
  const [orders, setOrders] = useState([
    { item: 'Lamp', total: 40 },
    { item: 'Chair', total: 120 },
    { item: 'Mug', total: 8 },
  ]);
  const [open, setOpen] = useState('');
  const [form] = Form.useForm();
  const add = ({ item, city }) => {
    setOrders([...orders, { item, total: 0 }]);
    setOpen('');
    message.success(`${item} goes to ${city}`);
  };
  const columns = [
    { title: 'Item', dataIndex: 'item' },
    { title: 'Total', dataIndex: 'total', sorter: (a, b) => a.total - b.total },
    {
      render: (order) => (
        <Popconfirm title="Are you sure?" onConfirm={() => setOrders(orders.filter((other) => other !== order))}>
          <Button type="link">{`Delete ${order.item}`}</Button>
        </Popconfirm>
      ),
    },
  ];
  const exports = {
    items: [{ key: 'CSV', label: 'As CSV' }, { key: 'PDF', label: 'As PDF', disabled: true }],
    onClick: ({ key }) => message.info(`Exported ${key}`),
  };
  const delivery = <DatePicker placeholder="Delivery day" onChange={(_, day) => message.info(`Due ${day}`)} />;
  return (
    <>
      <Space>
        <Button type="primary" onClick={() => setOpen('form')}>New order</Button>
        <Dropdown menu={exports}><Button>Export</Button></Dropdown>
        <Tooltip title="Narrow the list"><Button onClick={() => setOpen('filters')}>Filters</Button></Tooltip>
      </Space>
      <Tabs items={[
        { key: 'orders', label: 'Orders', children: <Table rowKey="item" columns={columns} dataSource={orders} /> },
        { key: 'delivery', label: 'Delivery', children: delivery },
      ]} />
      <Modal title="Order details" open={open === 'form'} onOk={form.submit} onCancel={() => setOpen('')}>
        <Form form={form} onFinish={add}>
          <Form.Item name="item" label="Product" rules={[{ required: true, message: 'Name the product' }]}><Input /></Form.Item>
          <Form.Item name="city" label="City"><Select options={[{ value: 'Oslo' }, { value: 'Rome' }, { value: 'Lima' }]} /></Form.Item>
        </Form>
      </Modal>
      <Drawer open={open === 'filters'} onClose={() => setOpen('')}>No filters yet</Drawer>
    </>
  );
}

createRoot(document.querySelector('main')).render(<App><Orders /></App>);
