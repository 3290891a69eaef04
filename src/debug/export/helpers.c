/* Each source is a def and its swizzle. */
static nir_def *
swizzled(nir_builder *b, nir_op op, unsigned num_components, int bit_size, ...)
{
   nir_alu_instr *alu = nir_alu_instr_create(b->shader, op);
   va_list srcs;
   va_start(srcs, bit_size);
   for (unsigned i = 0; i < nir_op_infos[op].num_inputs; i++) {
      alu->src[i].src = nir_src_for_ssa(va_arg(srcs, nir_def *));
      const char *letters = va_arg(srcs, const char *);
      for (unsigned c = 0; letters[c]; c++)
         alu->src[i].swizzle[c] = letters[c] == 'w' ? 3 : letters[c] - (letters[c] > 'w' ? 'x' : 'a');
   }
   va_end(srcs);
   $TAKE_FLOAT_CONTROLS
   nir_def_init(&alu->instr, &alu->def, num_components, bit_size);
   nir_builder_instr_insert(b, &alu->instr);
   return &alu->def;
}

static nir_alu_instr *
last_alu(nir_builder *b)
{
   return nir_instr_as_alu(nir_builder_last_instr(b));
}

/* The bits of each component follow. */
static nir_def *
imm_vector(nir_builder *b, unsigned num_components, int bit_size, ...)
{
   nir_const_value values[NIR_MAX_VEC_COMPONENTS];
   va_list bits;
   va_start(bits, bit_size);
   for (unsigned i = 0; i < num_components; i++)
      values[i] = nir_const_value_for_raw_uint(va_arg(bits, unsigned long long), bit_size);
   va_end(bits);
   return nir_build_imm(b, num_components, bit_size, values);
}

/* nir_undef() would put it at the top of the function. */
static nir_def *
undef_here(nir_builder *b, unsigned num_components, unsigned bit_size)
{
   nir_undef_instr *undef = nir_undef_instr_create(b->shader, num_components, bit_size);
   nir_builder_instr_insert(b, &undef->instr);
   return &undef->def;
}

/* The sources follow. Every index is zero. */
static nir_def *
plain_intrinsic(nir_builder *b, nir_intrinsic_op op, unsigned num_components, int bit_size, ...)
{
   const nir_intrinsic_info *info = &nir_intrinsic_infos[op];
   nir_intrinsic_instr *intrin = nir_intrinsic_instr_create(b->shader, op);
   va_list srcs;
   va_start(srcs, bit_size);
   for (unsigned i = 0; i < info->num_srcs; i++) {
      intrin->src[i] = nir_src_for_ssa(va_arg(srcs, nir_def *));
      if (info->src_components[i] == 0)
         intrin->num_components = intrin->src[i].ssa->num_components;
   }
   va_end(srcs);
   if (info->has_dest && info->dest_components == 0)
      intrin->num_components = num_components;
   if (info->has_dest)
      nir_def_init(&intrin->instr, &intrin->def, num_components, bit_size);
   nir_builder_instr_insert(b, &intrin->instr);
   return &intrin->def;
}

static nir_intrinsic_instr *
last_intrinsic(nir_builder *b)
{
   return nir_instr_as_intrinsic(nir_builder_last_instr(b));
}

/* Each source is a role and a def. */
static nir_tex_instr *
plain_tex(nir_builder *b, nir_texop op, unsigned num_components, unsigned bit_size, int num_srcs, ...)
{
   nir_tex_instr *tex = nir_tex_instr_create(b->shader, num_srcs);
   tex->op = op;
   va_list srcs;
   va_start(srcs, num_srcs);
   for (int i = 0; i < num_srcs; i++) {
      nir_tex_src_type role = (nir_tex_src_type)va_arg(srcs, int);
      tex->src[i] = nir_tex_src_for_ssa(role, va_arg(srcs, nir_def *));
   }
   va_end(srcs);
   nir_def_init(&tex->instr, &tex->def, num_components, bit_size);
   nir_builder_instr_insert(b, &tex->instr);
   return tex;
}

/* It gets its sources and its place when all blocks exist. */
static nir_phi_instr *
new_phi(nir_builder *b, unsigned num_components, unsigned bit_size)
{
   nir_phi_instr *phi = nir_phi_instr_create(b->shader);
   nir_def_init(&phi->instr, &phi->def, num_components, bit_size);
   return phi;
}

static nir_block *
nth_block(nir_builder *b, unsigned index)
{
   nir_block *block = nir_start_block(b->impl);
   while (index--)
      block = nir_block_cf_tree_next(block);
   return block;
}

/* Each member is a type, a name and an offset. */
static const struct glsl_type *
struct_of(nir_builder *b, const char *name, int num_members, ...)
{
   glsl_struct_field *members = rzalloc_array(b->shader, glsl_struct_field, num_members + 1);
   va_list parts;
   va_start(parts, num_members);
   for (int i = 0; i < num_members; i++) {
      members[i].type = va_arg(parts, const struct glsl_type *);
      members[i].name = va_arg(parts, const char *);
      members[i].offset = va_arg(parts, int);
      members[i].location = -1;
   }
   va_end(parts);
   return glsl_struct_type(members, num_members, name, false);
}

/* It takes the bits of its scalars from *next. With no bits, it is zero. */
static nir_constant *
constant_of(nir_builder *b, const struct glsl_type *type, const uint64_t **next)
{
   nir_constant *constant = rzalloc(b->shader, nir_constant);
   constant->is_null_constant = !next;
   if (glsl_type_is_vector_or_scalar(type)) {
      for (unsigned i = 0; next && i < glsl_get_vector_elements(type); i++)
         constant->values[i] = nir_const_value_for_raw_uint(*(*next)++, glsl_get_bit_size(type));
      return constant;
   }
   constant->num_elements = glsl_get_length(type);
   constant->elements = ralloc_array(constant, nir_constant *, constant->num_elements);
   for (unsigned i = 0; i < constant->num_elements; i++) {
      bool is_struct = glsl_type_is_struct(type);
      constant->elements[i] =
         constant_of(b, is_struct ? glsl_get_struct_field(type, i) : glsl_get_array_element(type), next);
   }
   return constant;
}
