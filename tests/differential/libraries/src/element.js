import ElementPlus, { ElMessage, ElMessageBox } from 'element-plus';
import 'element-plus/dist/index.css';
import { createApp } from 'vue';

createApp({
  data: () => ({
    claims: [{ what: 'Taxi', sum: 30 }, { what: 'Hotel', sum: 200 }, { what: 'Lunch', sum: 12 }],
    claim: { what: '', kind: '', nights: 1 },
    day: '',
    adding: false,
  }),
  methods: {
    async save() {
      if (!(await this.$refs.form.validate(() => {}))) return;
      this.adding = false;
      ElMessage.success(`${this.claim.what}: ${this.claim.kind}, ${this.claim.nights} nights`);
    },
    async clear() {
      await ElMessageBox.confirm('Remove every claim?');
      this.claims = [];
    },
  },
  template: `
    <el-button type="primary" @click="adding = true">New claim</el-button>
    <el-tooltip content="Cannot be undone"><el-button @click="clear">Clear</el-button></el-tooltip>
    <el-tabs model-value="claims">
      <el-tab-pane label="Claims" name="claims">
        <el-table :data="claims">
          <el-table-column prop="what" label="What" />
          <el-table-column prop="sum" label="Sum" sortable />
        </el-table>
      </el-tab-pane>
      <el-tab-pane label="Payout" name="payout">
        <el-date-picker v-model="day" placeholder="Pay day" value-format="YYYY-MM-DD" :default-value="new Date(2027, 2, 1)" />
        <p v-if="day">Paid on {{ day }}</p>
      </el-tab-pane>
    </el-tabs>
    <el-dialog v-model="adding" title="Claim">
      <el-form ref="form" :model="claim">
        <el-form-item label="Purpose" prop="what" :rules="{ required: true, message: 'Give a purpose' }">
          <el-input v-model="claim.what" />
        </el-form-item>
        <el-select v-model="claim.kind" placeholder="Choose a kind"><el-option value="Travel" /><el-option value="Meals" /></el-select>
        <el-input-number v-model="claim.nights" :max="2" />
      </el-form>
      <template #footer><el-button @click="save">Save</el-button></template>
    </el-dialog>`,
}).use(ElementPlus).mount('main');
